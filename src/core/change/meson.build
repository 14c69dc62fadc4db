sources = files('change.c', 'needs.c', 'outline.c', 'paths.c', 'statements.c', 'tokens.c', 'uses.c')
uses = ['model']
