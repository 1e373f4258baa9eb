"""How often a verdict is what a real ResourceManager then does."""
