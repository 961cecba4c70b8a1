"""The summariser over HTTP."""
