sources = files(
  'b4.c', 'base.c', 'check.c', 'commits.c', 'covers.c', 'files.c', 'kbuild.c', 'kernels.c',
  'link.c', 'lore.c', 'mail.c', 'mailbox.c', 'options.c', 'pick.c', 'push.c', 'repo.c', 'series.c',
  'subject.c', 'thread.c',
)
uses = ['choice', 'services', 'run', 'kernel', 'config', 'fetch', 'model']
libraries = [dependency('gmime-3.0', include_type: 'system')]
