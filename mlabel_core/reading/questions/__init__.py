"""Which questions an upload holds, which of them are read, and what each is called."""
