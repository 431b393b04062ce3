"""Judges compared with people: may one replace them, what is the true rate, and where does it go wrong?"""
