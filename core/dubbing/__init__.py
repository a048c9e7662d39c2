"""Dubbing: the plan for an order, and the stages that carry it out."""
