"""Several questions side by side: the reliability table, and agreement on whole sets of ticks."""
