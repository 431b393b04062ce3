"""Where to spend the next votes: their expected gain, who should cast them, and a forecast."""
