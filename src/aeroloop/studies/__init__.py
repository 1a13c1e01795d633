"""The built-in studies, and what runs any study."""
