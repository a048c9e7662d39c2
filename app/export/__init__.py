"""The Export dialog, for one project and for many."""
