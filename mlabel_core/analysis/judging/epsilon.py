"""The allowance for a judge being cheaper. Imports nothing heavy, since the command's help gives it."""

# The values that the test's authors suggest. The default is the strictest of them.
SUGGESTED = {0.1: "crowd workers", 0.15: "skilled people", 0.2: "experts"}
DEFAULT = 0.1
STEPS = tuple(step / 100 for step in range(31))

EXPLAINED = (
    "A judge is cheaper and quicker than a person, so it gets a head start, ε. At 0.1 a person may be ahead of the "
    "judge by up to 10 items in 100, and still count as beaten. Choose it before "
    "you see the verdict: 0.1 for crowd workers, 0.15 for skilled people and 0.2 for experts, who cost the most."
)
