"""Recipes for the tables that Java Paimon writes. Each prints steps for java/paimon."""
