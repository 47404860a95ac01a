"""Private: expression tables in text files and workbooks. Start at _read_table.py."""
