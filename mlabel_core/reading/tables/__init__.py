"""From exports to tables that each have a role, such as votes or gold, and a plan by which to read them."""
