"""Rebuilds everything that the package ships ready-trained."""
