"""Making one media file from others, copying whatever need not be encoded again."""
