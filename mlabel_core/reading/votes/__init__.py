"""From the cells of planned tables to each question's votes, classes and gold."""
