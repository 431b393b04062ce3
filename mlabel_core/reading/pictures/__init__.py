"""The items' pictures: finding, joining, showing and embedding them."""
