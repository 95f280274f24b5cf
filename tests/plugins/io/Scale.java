import ij.ImagePlus;
import ij.io.Opener;
import ij.measure.Calibration;

/** Prints what ImageJ makes of each file: images, voxel size, its unit, the values' unit and the last value. */
public class Scale {
    public static void main(String[] paths) {
        for (String path : paths) {
            ImagePlus image = new Opener().openImage(path);
            Calibration scale = image.getCalibration();
            int images = image.getStackSize();
            float last = image.getStack().getProcessor(images).getf(image.getWidth() - 1, image.getHeight() - 1);
            System.out.println(images + " " + scale.pixelWidth + " " + scale.pixelHeight + " " + scale.pixelDepth + " "
                + scale.getUnit() + " " + scale.getValueUnit().replace(' ', '_') + " " + scale.getCValue(last));
        }
    }
}
