"""The five kinds of plugin, each a small protocol."""
