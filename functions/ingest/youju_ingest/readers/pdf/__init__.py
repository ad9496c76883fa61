"""PDF: PDFium gives glyphs and drawn lines, `layout` finds their order and tables, `markdown` writes them."""
