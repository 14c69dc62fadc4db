<domain type='qemu' xmlns:qemu='http://libvirt.org/schemas/domain/qemu/1.0'>
  <name>labctl-0123-45-6</name>
  <metadata>
    <labctl:guest xmlns:labctl='urn:labctl:guest:1' owner='0123-45-6'/>
  </metadata>
  <memory unit='MiB'>1024</memory>
  <on_poweroff>destroy</on_poweroff>
  <on_reboot>destroy</on_reboot>
  <on_crash>destroy</on_crash>
  <os>
    <type arch='ppc64le' machine='pseries'>hvm</type>
    <kernel>/a, &lt;b&gt;/kernel</kernel>
    <initrd>/a, &lt;b&gt;/initramfs</initrd>
    <cmdline>console=hvc0 console_msg_format=syslog printk.devkmsg=on loglevel=5 log_buf_len=1M sysrq_always_enabled nokaslr disable_radix</cmdline>
  </os>
  <vcpu>4</vcpu>
  <cpu mode='custom' check='none'>
    <topology sockets='4' cores='1' threads='1'/>
    <numa>
      <cell id='0' cpus='0-1' memory='512' unit='MiB'/>
      <cell id='1' cpus='2-3' memory='512' unit='MiB'/>
    </numa>
  </cpu>
  <devices>
    <controller type='usb' model='none'/>
    <memballoon model='none'/>
    <serial type='pty'/>
    <controller type='virtio-serial' index='0' ports='2'>
      <address type='pci' bus='0' slot='1'/>
    </controller>
    <channel type='unix'>
      <target type='virtio' name='labctl'/>
    </channel>
    <channel type='dev'>
      <source path='/a, &apos;b&apos;/console'/>
      <target type='guestfwd' address='10.0.2.1' port='1'/>
    </channel>
  </devices>
  <qemu:commandline>
    <qemu:arg value='-set'/>
    <qemu:arg value='chardev.charserial0.logfile=/a, &apos;b&apos;/console'/>
    <qemu:arg value='-seed'/>
    <qemu:arg value='7'/>
    <qemu:arg value='-machine'/>
    <qemu:arg value='pseries,cap-cfpc=broken,cap-sbbc=broken,cap-ibs=broken,cap-ccf-assist=off,cap-hpt-max-page-size=16M'/>
    <qemu:arg value='-cpu'/>
    <qemu:arg value='POWER8'/>
    <qemu:arg value='-device'/>
    <qemu:arg value='spapr-pci-host-bridge,index=1,id=fixtures'/>
    <qemu:arg value='-object'/>
    <qemu:arg value='memory-backend-ram,id=bar0,size=67108864'/>
    <qemu:arg value='-device'/>
    <qemu:arg value='ivshmem-plain,bus=fixtures.0,addr=0x10,memdev=bar0'/>
    <qemu:arg value='-chardev'/>
    <qemu:arg value='socket,id=gdb,server=on,wait=off,path=/a,, b/gdb'/>
    <qemu:arg value='-gdb'/>
    <qemu:arg value='chardev:gdb'/>
  </qemu:commandline>
  <qemu:capabilities>
    <qemu:del capability='device.json+hotplug'/>
  </qemu:capabilities>
</domain>
