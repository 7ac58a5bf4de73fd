"""The quirks of particular data sets, which the general readers know only through `known`."""
