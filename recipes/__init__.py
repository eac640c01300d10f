"""Commands that rebuild the weights which ship in the package."""
