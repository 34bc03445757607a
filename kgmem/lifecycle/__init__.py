"""What is done to a memory as a whole: forget, export, restore, re-embed, upgrade and status."""
