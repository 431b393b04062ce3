"""Pictures of spans and boxes: one item with everyone's marks, and the figures about them."""
