"""The reading kit: tables and text as people save them, for dataset plugins."""
