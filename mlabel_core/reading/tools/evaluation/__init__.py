"""Tools that record people's and models' verdicts on a language model's output."""
