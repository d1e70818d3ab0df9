"""Regression: y = 2x from four points."""

from lutwise import ThresholdMLPRegressor, verify

model = ThresholdMLPRegressor(random_state=0).fit([[1], [2], [3], [4]], [2, 4, 6, 8])

# The largest x seen was 4, so the input has 3 bits and holds 0 to 7. Beyond that it saturates.
for x in (0, 5, 6, 7):
    print(f"x = {x}, never seen, gives y = {model.predict([[x]])[0]:g}")

assert verify(model.network_)
print("The circuit gives the same answers, in one clock.")
