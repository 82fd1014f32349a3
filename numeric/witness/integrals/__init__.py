"""The value of an integral: in closed form, or enclosed, which are certain; or else estimated, which is not."""
