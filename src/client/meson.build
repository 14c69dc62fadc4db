sources = files('client.c')
uses = ['job']
