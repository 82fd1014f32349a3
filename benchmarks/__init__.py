"""Measurements of the project's speed and reach. They are no part of the installed package."""
