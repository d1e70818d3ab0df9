"""XOR: one threshold neuron fails, a hidden layer succeeds, and so does a single RAM neuron."""

from lutwise import (
    Bits,
    Feature,
    Lookup,
    Network,
    PerceptronClassifier,
    ThresholdMLPClassifier,
    verify,
)

inputs = [[0, 0], [0, 1], [1, 0], [1, 1]]
xor = [0, 1, 1, 0]

# A RAM neuron learns by writing each answer at the address that its inputs make.
table = [0, 0, 0, 0]
for (a, b), answer in zip(inputs, xor, strict=True):
    table[a + 2 * b] = answer

networks = {
    "one threshold neuron": PerceptronClassifier(random_state=0).fit(inputs, xor).network_,
    "a hidden layer": ThresholdMLPClassifier(hidden=4, random_state=0).fit(inputs, xor).network_,
    "one RAM neuron": Network(
        [Feature("a"), Feature("b")], [Lookup([[0, 1]], [table])], Bits([2], ["xor"])
    ),
}
for name, network in networks.items():
    right = (network.predict(inputs).ravel() == xor).sum()
    print(f"{name}: {right} of 4 right")
    assert verify(network)
print("The circuits give the same answers, in one clock.")
