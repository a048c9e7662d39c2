"""The tabs under the preview."""
