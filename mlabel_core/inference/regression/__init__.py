"""The paper's regression form: each item has several candidate numbers, and one of them is right."""
