package tabledef

func (d *Draft) check() error {
	_, err := d.Encode()
	return err
}
