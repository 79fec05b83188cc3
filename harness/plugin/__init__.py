"""The base class of each kind of plugin, their discovery, and the hooks."""
