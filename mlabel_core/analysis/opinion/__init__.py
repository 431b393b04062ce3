"""Each item's opinions: the shares of people who would choose each class, if many more were asked."""
