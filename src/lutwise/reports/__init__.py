"""Reports: what a network learned and how families compare, as text and as HTML pages."""
