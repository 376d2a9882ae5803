"""Asks before it does anything."""

if input("Delete all orders? [y/N] ") == "y":
    print("deleted")
