"""Trainers: scikit-learn estimators that each produce a `Network`."""
