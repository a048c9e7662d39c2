"""What a coded picture says about itself: its NAL units, their headers, and its HDR metadata."""
