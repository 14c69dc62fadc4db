<domain type='kvm' xmlns:qemu='http://libvirt.org/schemas/domain/qemu/1.0'>
  <name>labctl-0123-45-6</name>
  <metadata>
    <labctl:guest xmlns:labctl='urn:labctl:guest:1' owner='0123-45-6'/>
  </metadata>
  <memory unit='MiB'>1024</memory>
  <on_poweroff>destroy</on_poweroff>
  <on_reboot>destroy</on_reboot>
  <on_crash>destroy</on_crash>
  <os>
    <type arch='aarch64' machine='virt'>hvm</type>
    <kernel>/a, &lt;b&gt;/kernel</kernel>
    <initrd>/a, &lt;b&gt;/initramfs</initrd>
    <cmdline>console=ttyAMA0 console_msg_format=syslog printk.devkmsg=on loglevel=5 log_buf_len=1M sysrq_always_enabled nokaslr oops=panic panic=-1</cmdline>
  </os>
  <vcpu>4</vcpu>
  <cpu mode='host-passthrough' check='none'>
    <topology sockets='1' cores='4' threads='1'/>
  </cpu>
  <cputune>
    <vcpupin vcpu='0' cpuset='5'/>
    <vcpupin vcpu='1' cpuset='2'/>
    <vcpupin vcpu='2' cpuset='0'/>
    <vcpupin vcpu='3' cpuset='5'/>
  </cputune>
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
    <qemu:arg value='virt,gic-version=host,iommu=smmuv3'/>
    <qemu:arg value='-cpu'/>
    <qemu:arg value='host'/>
    <qemu:arg value='-object'/>
    <qemu:arg value='memory-backend-ram,id=bar0,size=67108864'/>
    <qemu:arg value='-device'/>
    <qemu:arg value='ivshmem-plain,addr=0x10,memdev=bar0'/>
  </qemu:commandline>
  <qemu:capabilities>
    <qemu:del capability='device.json+hotplug'/>
  </qemu:capabilities>
</domain>
