"""The agreement coefficients of one question, each with its interval."""
