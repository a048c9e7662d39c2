"""The glossary editor, which a project and a series share."""
