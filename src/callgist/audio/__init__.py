"""Recordings: decoding, channels, recognition and silencing. They need the `audio` extra."""
