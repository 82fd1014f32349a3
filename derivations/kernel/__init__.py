"""All that a proof rests on. Nothing outside this folder can make a `Theorem`."""
