"""An upload with the choices and decisions made about it, and the two forms in which that work is kept."""
