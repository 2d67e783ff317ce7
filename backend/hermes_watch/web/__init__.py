"""The HTTP interface: one thin router per topic. `routing.py` lists them."""
