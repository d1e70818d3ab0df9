"""One neuron is one cut on the number line: it learns "small or large", and no more."""

from lutwise import PerceptronClassifier, verify

numbers = [[0], [2], [3], [5], [6], [7], [8], [9], [12], [18]]
small = [1, 1, 1, 1, 1, 0, 0, 0, 0, 0]

neuron = PerceptronClassifier(random_state=0).fit(numbers, small)
print(f"Separable: {neuron.separable_}, accuracy {neuron.score(numbers, small):.0%}")
print(f"For 11, which it never saw, it answers {neuron.predict([[11]])[0]}")

# No one cut has 6 and 13 on one side and 7 on the other. It says so, and keeps its best weights.
numbers, small = [*numbers, [13]], [*small, 1]
stuck = PerceptronClassifier(random_state=0).fit(numbers, small)
print(f"With 13 as well. Separable: {stuck.separable_}, accuracy {stuck.score(numbers, small):.0%}")

assert verify(neuron.network_) and verify(stuck.network_)
print("The circuits give the same answers, in one clock.")
