"""The search for a certificate of an inequality. It only proposes."""
