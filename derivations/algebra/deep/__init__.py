"""Deep models, cut into layers so that no one problem is deep: their derivatives, and claims about them."""
