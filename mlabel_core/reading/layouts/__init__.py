"""The readings that a table may have, each proposed with its evidence. `weighing` picks one."""
