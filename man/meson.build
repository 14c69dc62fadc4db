# A page is a frame, which `generate` fills from docs/ and from a program's --help.
lowdown = find_program('lowdown', required: get_option('man'))
summary('manual pages', lowdown.found(), bool_yn: true, section: 'Programs')
if not lowdown.found()
  subdir_done()
endif

pages = []
foreach page : ['labctl.1', 'labd.8', 'labctl-scenario.5', 'lab.conf.5']
  pages += custom_target(page,
    input: page + '.md',
    output: page,
    depfile: page + '.d',
    depends: [programs['labctl'], programs['labd']],
    command: [
      find_program('generate'), lowdown, meson.project_build_root(), meson.project_version(),
      '@INPUT@', '@OUTPUT@', '@DEPFILE@',
    ],
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[-1],
  )
endforeach
alias_target('manual', pages)
